"""Every predictor of every filing in one sparse matrix, from which each model takes its families."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from scipy import sparse

from ..readers.panel import Panel
from .accounting import Year, dupont, ou_penman
from .eps import CHANGES

Family = Literal["items", "history", "ou_penman", "dupont", "drift"]

FORMS = ("", " (lagged)", " (% change)")
LARGEST = 1e30
AFTER_TAX = 0.7


@dataclass(frozen=True, eq=False)
class Predictors:
    """An item that a filing lacks is zero, as in the paper. A ratio that cannot be formed is NaN."""

    matrix: sparse.csr_array
    # By name: the `family`, and the `statement` that it comes from.
    columns: pd.DataFrame

    @classmethod
    def of(cls, panel: Panel, history: pd.DataFrame) -> Self:
        year = Year.of(panel)
        families = {
            "history": _history(history, year),
            "ou_penman": ou_penman(year).add_prefix("OP: "),
            "dupont": dupont(year).add_prefix("DuPont: "),
            # The same order as the drift, with tails that a logit can bear.
            "drift": pd.DataFrame({"drift alone": np.arcsinh(history["drift"] / 0.1)}),
        }
        items = panel.items.set_index("name").assign(family="items")[["family", "statement"]]
        columns = [items.add_suffix(form, axis=0) for form in FORMS]
        columns += [
            pd.DataFrame({"family": name, "statement": name.replace("history", "EPS history")}, own.columns)
            for name, own in families.items()
        ]
        dense = [sparse.csr_array(own.where(own.abs() < LARGEST).to_numpy(np.float32)) for own in families.values()]
        return cls(sparse.hstack([*_items(panel), *dense], format="csr", dtype=np.float32), pd.concat(columns))

    def names(self, families: list[Family]) -> pd.Index:
        return self.columns.index[self.columns["family"].isin(families)]


def design(rows: pd.DataFrame, names: pd.Index) -> sparse.csr_array:
    """`rows` have their `predictors` and their `place` in them. A name that those lack is a column of zeros."""
    predictors: Predictors = rows["predictors"].iloc[0]
    places = predictors.columns.index.get_indexer(names)
    own = predictors.matrix[rows["place"].to_numpy()]
    own.resize(own.shape[0], own.shape[1] + 1)
    return sparse.csr_array(own[:, places])


@np.errstate(divide="ignore", invalid="ignore", over="ignore")
def _items(panel: Panel) -> list[sparse.csc_array]:
    """Current and lagged values over their year's total assets, and the change in the values as filed."""
    assets = panel.concept("assets")
    earlier = np.where(panel.concept("assets", 1) > 0, panel.concept("assets", 1), assets)
    unscaled = panel.items["unit"].isin(["per share", "pure"]).to_numpy(copy=True)
    unscaled[[place for place, _ in panel.find("assets")]] = True

    def like(matrix: sparse.csc_array, values: np.ndarray) -> sparse.csc_array:
        made = sparse.csc_array(
            (np.where(np.abs(values) < LARGEST, values, 0), matrix.indices.copy(), matrix.indptr.copy()), matrix.shape
        )
        made.eliminate_zeros()
        return made

    def scaled(matrix: sparse.csc_array, by: np.ndarray) -> sparse.csc_array:
        return like(matrix, matrix.data / np.where(np.repeat(unscaled, np.diff(matrix.indptr)), 1, by[matrix.indices]))

    now, before = panel.lags[:2]
    change = sparse.csc_array((now - before) * like(before, 1 / np.abs(before.data)) * like(now, np.ones(now.nnz)))
    return [scaled(now, assets), scaled(before, earlier), like(change, change.data)]


@np.errstate(divide="ignore", invalid="ignore")
def _history(history: pd.DataFrame, y: Year) -> pd.DataFrame:
    """Past EPS, and how far its likely sources lie from the level that next year must beat, in units of its swings."""
    changes, eps, hurdle, swing = history[CHANGES], history["eps"], history["hurdle"], history["swing"]
    assets_a_share, to_beat = history["assets_a_share"], eps + hurdle
    earlier = changes.cumsum(axis=1).rsub(eps, axis=0)
    usual = pd.concat([eps, earlier], axis=1).median(axis=1)
    shares = y.assets / assets_a_share
    core = (y.operating_income - y.total("interest")) * np.where(y.operating_income > 0, AFTER_TAX, 1) / shares
    in_swings = {
        "EPS": eps,
        "drift": history["drift"],
        **{name.replace("change_", "EPS change, lag "): own for name, own in changes.items()},
        "EPS less its past mean": eps - earlier.mean(axis=1),
        "EPS less its median": eps - usual,
        "median change less drift": changes.median(axis=1) - hurdle,
        "last change less drift": changes[CHANGES[0]] - hurdle,
        "median EPS less the level to beat": usual - to_beat,
        "core earnings less EPS": core - eps,
        "core earnings less the level to beat": core - to_beat,
        "grown core earnings less the level to beat": core * y.sales / y.last.sales - to_beat,
        "cash earnings less the level to beat": (y.cash_flow - y.total("depreciation")) / shares - to_beat,
        "a 10% return less the level to beat": 0.1 * y.equity / shares - to_beat,
        "cash flow less income": (y.cash_flow - y.net_income) / shares,
        "unusual tax": (AFTER_TAX * y.pretax_income - y.net_income) / shares,
        **{
            f"change in {name.replace('_', ' ')}": (getattr(y, name) - getattr(y.last, name)) / shares
            for name in ("operating_income", "sales", "assets")
        },
    }
    on_assets = {
        "EPS": eps,
        "drift": history["drift"],
        "last change": changes[CHANGES[0]],
        "swing": swing,
        "level to beat": to_beat,
    }
    return pd.DataFrame(
        {f"{name} / swing": own / swing for name, own in in_swings.items()}
        | {f"{name} / assets a share": own / assets_a_share for name, own in on_assets.items()}
        | {"drift / EPS": history["drift"] / eps.abs(), "years of history": changes.count(axis=1)}
        | {"growth in shares": y.shares / y.last.shares, "drift a share": history["drift"]}
    ).astype(float)
