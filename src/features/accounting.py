"""The benchmarks' ratios. The papers' own tables were not at hand, so both lists are reconstructions."""

from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from ..readers.panel import Panel

USUAL_TAX_RATE = 0.3


class Year:
    """Concepts as attributes, so many years before each filing's own. `last` is the year before that."""

    def __init__(self, values: Callable[[str, int], np.ndarray], lag: int) -> None:
        self._values, self._lag = values, lag

    @classmethod
    def of(cls, panel: Panel) -> Year:
        @cache
        def values(concept: str, lag: int) -> np.ndarray:
            return panel.concept(concept, lag) if lag < 2 else panel.before(values(concept, lag - 1))

        return cls(values, 0)

    def __getattr__(self, concept: str) -> np.ndarray:
        return self._values(concept, self._lag)

    @property
    def last(self) -> Year:
        return Year(self._values, self._lag + 1)

    def total(self, *concepts: str) -> np.ndarray:
        """Firms leave out what they have none of."""
        return np.asarray(np.nansum([getattr(self, concept) for concept in concepts], axis=0) + 0 * self.assets)


def growth(now: np.ndarray, before: np.ndarray) -> np.ndarray:
    return np.asarray((now - before) / np.abs(before))


def _with_changes(y: Year) -> dict[str, np.ndarray]:
    """Ou and Penman's descriptors whose percentage change is one too."""
    working, debt = y.current_assets - y.current_liabilities, y.total("short_debt", "long_debt")
    return {
        "current ratio": y.current_assets / y.current_liabilities,
        "quick ratio": y.total("cash", "receivables") / y.current_liabilities,
        "days' sales in receivables": 365 * y.receivables / y.sales,
        "working capital / assets": working / y.assets,
        "inventory turnover": y.cost_of_sales / y.inventory,
        "inventory / assets": y.total("inventory") / y.assets,
        "depreciation / plant": y.depreciation / y.plant,
        "debt / equity": debt / y.equity,
        "long-term debt / equity": y.total("long_debt") / y.equity,
        "equity / fixed assets": y.equity / y.plant,
        "times interest earned": (y.pretax_income + y.interest) / y.interest,
        "operating income / assets": y.operating_income / y.assets,
        "gross margin": 1 - y.cost_of_sales / y.sales,
        "margin before depreciation": (y.operating_income + y.depreciation) / y.sales,
        "pre-tax margin": y.pretax_income / y.sales,
        "net margin": y.net_income / y.sales,
        "sales / assets": y.sales / y.assets,
        "sales / inventory": y.sales / y.inventory,
        "sales / working capital": y.sales / working,
    }


def _changes_only(y: Year) -> dict[str, np.ndarray]:
    return {
        "working capital": y.current_assets - y.current_liabilities,
        "production": y.cost_of_sales + y.total("inventory") - y.last.total("inventory"),
        "R&D / sales": y.research / y.sales,
        "advertising / sales": y.advertising / y.sales,
        "capital spending / assets": y.capital_spending / y.assets,
        "last year's capital spending / assets": y.last.capital_spending / y.last.assets,
    } | {
        name: getattr(y, name)
        for name in ("inventory", "sales", "depreciation", "assets", "research", "advertising", "long_debt")
    }


def _levels_only(y: Year) -> dict[str, np.ndarray]:
    return {
        "cash flow / debt": y.cash_flow / y.total("short_debt", "long_debt"),
        "return on opening equity": y.net_income / y.last.equity,
        "change in return on opening equity": y.net_income / y.last.equity - y.last.net_income / y.last.last.equity,
        "return on assets": y.net_income / y.assets,
        "return on closing equity": y.net_income / y.equity,
        "sales / cash": y.sales / y.cash,
        "sales / receivables": y.sales / y.receivables,
        "sales / fixed assets": y.sales / y.plant,
        "debt repaid / long-term debt": y.debt_repaid / y.long_debt,
        "debt issued / long-term debt": y.debt_issued / y.long_debt,
        "stock bought / equity": y.stock_bought / y.equity,
        "change in dividend per share": y.total("dividends") / y.shares - y.last.total("dividends") / y.last.shares,
        "dividends / cash flow": y.total("dividends") / y.cash_flow,
        "net income / cash flow": y.net_income / y.cash_flow,
    }


@np.errstate(divide="ignore", invalid="ignore")
def ou_penman(y: Year) -> pd.DataFrame:
    """65 of the 68 descriptors of Ou and Penman (1989): all but those of the discontinued funds statement."""
    now, before = (_with_changes(own) | _changes_only(own) for own in (y, y.last))
    changes = {f"% change in {name}": growth(now[name], before[name]) for name in now}
    return pd.DataFrame(_with_changes(y) | changes | _levels_only(y))


def _net_obligations(y: Year) -> np.ndarray:
    return np.asarray(y.total("short_debt", "long_debt", "preferred") - y.total("cash", "investments"))


def _operating_assets(y: Year) -> np.ndarray:
    """Net of operating liabilities."""
    return np.asarray(_net_obligations(y) + y.equity - y.total("preferred") + y.total("minority"))


def _drivers(y: Year) -> dict[str, np.ndarray]:
    common, operating, other = y.equity - y.total("preferred"), _operating_assets(y), y.total("equity_method_income")
    rate = np.where(y.pretax_income > 0, np.clip(y.tax / y.pretax_income, 0, 0.5), np.nan)
    expense = y.total("interest") * (1 - np.nan_to_num(rate, nan=USUAL_TAX_RATE)) + y.total("preferred_dividends")
    earned = np.where(
        np.isnan(y.comprehensive_income), y.net_income, y.comprehensive_income - y.total("preferred_dividends")
    )
    income = earned + expense + y.total("minority_income")
    return {
        "sales margin": (income - other) / y.sales,
        "asset turnover": y.sales / operating,
        "other items": other / operating,
        "financial leverage": _net_obligations(y) / common,
        "net borrowing cost": expense / _net_obligations(y.last),
        "return on net operating assets": income / _operating_assets(y.last),
        "operating liability leverage": (y.assets - y.total("cash", "investments") - operating) / operating,
        "minority sharing": earned / (earned + y.total("minority_income")) * (common + y.total("minority")) / common,
    }


@np.errstate(divide="ignore", invalid="ignore")
def dupont(y: Year) -> pd.DataFrame:
    """The eight drivers of Nissim and Penman (2001), and their changes."""
    now, before = _drivers(y), _drivers(y.last)
    return pd.DataFrame(now | {f"change in {name}": now[name] - before[name] for name in now})
