"""Does one dated series forecast another? A VAR for each entity of an earlier task's table, at any frequency."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..console import progress
from ..contracts import Chart, Findings, RunView, Skipped
from ..errors import InputError, did_you_mean, listed
from ..ledger import Ledger
from ..stats.multiplicity import holm
from ..stats.panel import panel_granger
from ..workers import in_workers
from . import var_charts, var_wording
from .training_overlap import add_peer_mean
from .var_entity import EntityVar, Outcome

MARKET = "market_return"
ENTITIES_A_WORKER = 25
BRIEF_TABLES = ("panel", "verdict", "skipped", "clark_west")
GIVEN_BY = {"close": "data.prices", "volatility": "data.prices", "volume": "data.prices", MARKET: "data.market"}


@dataclass(frozen=True)
class VarAnalysis(EntityVar):
    table: str
    controls: list[str] | None
    by_source: bool

    def plan(self, offered: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        if self.table not in offered:
            raise InputError(
                f"The VAR reads {self.table}, which no earlier task makes.{did_you_mean(self.table, offered)}"
            )
        columns, names = offered[self.table], [self.cause, self.effect, *(self.controls or [])]
        for name in {*names, self.level or self.effect}.difference(columns):
            raise InputError(
                f"The VAR reads {name}, but {self.table} has {listed(columns)}.{did_you_mean(name, columns)}"
            )
        if len(set(names)) < len(names) or self.level in names:
            raise InputError(f"The VAR's cause, effect, controls and level must all differ: {listed(names)}.")
        return {} if self.brief else {"forecasts": (self.effect,), "forecast_accuracy": ()}

    def run(self, view: RunView, ledger: Ledger) -> Findings:
        rows = self._rows(view)
        sources = [name for name in rows if self.by_source and name.startswith(f"{self.cause}_")]
        causes = sources or [self.cause]
        entities = dict(list(add_peer_mean(rows, self.effect).groupby("entity")))
        work = partial(self.analyse, controls=self._controls(rows), causes=causes, seed=view.seed)
        outcomes: dict[str, Outcome] = {}
        with progress(f"Fitting VARs of {self.effect}", len(entities)) as advance:
            done = in_workers(work, list(entities.values()), ENTITIES_A_WORKER * (4 if self.brief else 1), chunk=8)
            for entity, outcome in zip(entities, done, strict=True):
                outcomes[entity] = outcome
                advance(1)
        skipped = {entity: own.reasons[0] for entity, own in outcomes.items() if own.series is None}
        series = {entity: own.series for entity, own in outcomes.items() if own.series is not None}
        findings = Findings(f"Does {self.cause} forecast {self.effect}?", leads=not self.brief)
        tables = {"skipped": pd.DataFrame(skipped.items(), columns=["entity", "reason"])}
        if series:
            tables |= _joined({entity: outcomes[entity].tables for entity in series})
            tables |= {"verdict": self._verdict(tables, outcomes, causes)} | _panel(outcomes, causes, tables["granger"])
            self._conclude(findings, tables)
        else:
            findings.answer = var_wording.format_no_verdict(outcomes.values(), self.brief)
        warnings = var_wording.skips(skipped) + var_wording.left_out(outcomes, series)
        if series:
            warnings += var_wording.warn_of_late_labels(tables["forecasts"], view.fitted_on["time"])
        charts = {}
        if self.brief:
            tables = {name: own for name, own in tables.items() if name in BRIEF_TABLES}
        else:
            findings.warnings = warnings
            gaps = sum(len(entities[entity]) - len(own) for entity, own in series.items())
            ledger.count(self.table, "one of the VAR's series has no value that period", gaps)
        if series and not self.brief:
            findings.warnings += var_wording.cautions(tables, [self.effect, *causes])
            charts = self._charts(tables, rows[rows["entity"].isin(list(series))], causes)
        for table in var_wording.captioned(tables, self.criterion, self._prefix):
            # A brief VAR does not repeat the warnings on screen, but they qualify its tables too.
            findings.evidence.append(replace(table, notes=tuple(warnings)))
            findings.evidence += [charts[table.name]] if table.name in charts else []
        return findings

    @property
    def _prefix(self) -> str:
        return f"{self.effect}_" if self.brief else ""

    def _rows(self, view: RunView) -> pd.DataFrame:
        if self.table not in view.tables:
            raise Skipped(f"it needs {self.table}, from a task that was skipped")
        rows = view.tables[self.table]
        if self.level:
            change = np.log(rows[self.level].astype(float)).groupby(rows["entity"]).diff()
            if ((change - rows[self.effect]).abs() > 1e-6).any():
                raise InputError(f"{self.effect} is not the log change of {self.level}. Set the VAR's level to null.")
        if len(rows) and rows[name := self.level or self.effect].isna().all():
            raise Skipped(_lacking(name))
        return rows

    def _controls(self, rows: pd.DataFrame) -> list[str]:
        if self.controls is None:
            given = MARKET in rows and rows[MARKET].notna().any()
            return [MARKET] if given and MARKET not in (self.cause, self.effect) else []
        for name in self.controls:
            if rows[name].isna().all():
                raise InputError(f"The VAR cannot control for {name}: {_lacking(name)}.")
        return self.controls

    def _verdict(
        self, tables: Mapping[str, pd.DataFrame], outcomes: Mapping[str, Outcome], causes: list[str]
    ) -> pd.DataFrame:
        """One test for each entity and cause, at the criterion's lag, with Holm's correction for their number."""
        granger, clark_west = tables["granger"], tables["clark_west"].set_index(["against", "entity"])
        chosen = granger[granger["chosen"] & granger["cause"].isin(causes)].set_index("entity")
        own_past, p_holm = clark_west.loc["own_past"], holm(chosen["p_value"])
        verdict = chosen[["cause"]].assign(
            periods=pd.Series({entity: outcomes[entity].sample_mask.sum() for entity in own_past.index}),
            lag=chosen["lag"],
            p_value=chosen["p_value"],
            p_holm=p_holm,
            forecasts=p_holm < self.alpha,
            mse_ratio=own_past["mse_ratio"],
            clark_west_p_holm=holm(own_past["p_value"]),
            mse_ratio_random_walk=clark_west.loc["random_walk"]["mse_ratio"],
        )
        many = len(own_past) > var_charts.MOST_PANELS
        return (verdict.sort_values("p_value", kind="stable") if many else verdict).reset_index()

    def _conclude(self, findings: Findings, tables: Mapping[str, pd.DataFrame]) -> None:
        verdict = tables["verdict"]
        by_source, many = (
            bool((verdict["cause"] != self.cause).any()),
            verdict["entity"].nunique() > var_charts.MOST_PANELS,
        )
        lines = var_wording.answer(verdict, self.cause, self.effect, self.criterion, self.alpha)
        if "panel" in tables:
            pooled = var_wording.panel_answer(tables["panel"], self.cause, self.effect, self.alpha)
            lines = var_wording.with_panel(lines, pooled, leads=many)
        findings.answer = lines[:1] if self.brief else lines
        findings.claims = var_wording.list_claims(tables, self.effect, self.alpha)
        if not self.brief:
            shown = ["entity", *["cause"] * by_source, "periods", "lag", "p_value", "p_holm", "forecasts", "mse_ratio"]
            findings.summary = verdict[shown]
        for row in verdict.to_dict("records"):
            key = f"{self._prefix}var/{row['entity']}" + f"/{row['cause']}" * by_source
            names = ("lag", "p_value", "p_holm", "mse_ratio", "clark_west_p_holm")
            findings.metrics |= {f"{key}/{name}": float(row[name]) for name in names}
        for row in tables["panel"].drop_duplicates("cause").to_dict("records") if "panel" in tables else ():
            findings.metrics[f"{self._prefix}panel/{row['cause']}/p_value"] = row["p_value"]

    def _charts(self, tables: Mapping[str, pd.DataFrame], rows: pd.DataFrame, causes: list[str]) -> dict[str, Chart]:
        """By the table that each follows."""
        if self.level:
            rows = rows.assign(**{self.total: rows.groupby("entity")[self.cause].cumsum()})
        levels = (self.level, self.total) if self.level else (self.effect, self.cause)
        many = rows["entity"].nunique() > var_charts.MOST_PANELS
        return {
            "clark_west": var_charts.gain_chart(tables["forecasts"]),
            "correlation": var_charts.levels_chart(rows, levels),
            "impulse_responses": var_charts.impulse_chart(tables["impulse_responses"], causes, self.effect),
        } | ({"verdict": var_charts.p_value_chart(tables["verdict"])} if many else {})


def _lacking(name: str) -> str:
    what = "prices" if name in ("close", "volatility") else name.replace("_", " ") + "s"
    return f"no {what} were given ({GIVEN_BY[name]})" if name in GIVEN_BY else f"{name} has no values"


def _joined(by_entity: Mapping[str, Mapping[str, pd.DataFrame]]) -> dict[str, pd.DataFrame]:
    return {
        name: pd.concat({entity: own[name] for entity, own in by_entity.items()}, names=["entity"])
        .reset_index("entity")
        .reset_index(drop=True)
        for name in next(iter(by_entity.values()))
    }


def _panel(outcomes: Mapping[str, Outcome], causes: list[str], granger: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """At the median of the entities' own lags. Empty where no cause has two entities."""
    lag = int(granger[granger["chosen"]].groupby("entity")["lag"].first().median())
    rows = []
    for cause in causes:
        members = [outcome for outcome in outcomes.values() if outcome.series is not None and cause in outcome.series]
        series, masks = [member.series for member in members], [member.sample_mask for member in members]
        rows += [
            {"cause": cause, "test": test, "entities": len(members), "lag": lag}
            | asdict(panel_granger(series, cause, lag, beyond, masks))
            for test, beyond in ((var_wording.BEYOND_THE_MARKET, True), ("with the market", False))
            if len(members) > 1
        ]
    if not rows:
        return {}
    table = pd.DataFrame(rows)
    return {"panel": table.assign(p_holm=table.groupby("test")["p_value"].transform(holm))}
