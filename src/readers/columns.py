"""Which column plays which role."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import pandas as pd
import regex

from ..errors import InputError, did_you_mean, listed
from .timezones import remove_zone_suffix

# A datamodule's option: by role, the user's name for a column, or several where files differ.
ColumnNames = dict[str, str | list[str] | None]
# In order of preference, and as `plain` spells them.
USUAL_NAMES = {
    role: tuple(names.split())
    for role, names in {
        "text": "text texto 文本 title headline newstitle articletitle 标题 新闻标题 titular titulo headlines sentence "
        "frase tweet news noticia body content article story summary description newstext 正文 内容 新闻内容 contenido "
        "parrafo paragraph letter carta lettertext fulltext cuerpo",
        "label": "label labels 标签 etiqueta sentiment sentimiento 情感 情绪 正负面 sentimentlabel polarity class "
        "clase target decisions newsemot",
        "entity": "ticker symbol tickersymbol tickers symbols tscode scode stockcode 股票代码 证券代码 代码 permno cik "
        "tic gvkey oftic lpermno ric stocksymbol entity code codigo simbolo stock 关键词 nemotecnico company firm "
        "empresa 公司 companyname razonsocial corporation bankname bank",
        "about": "about targetentity aspect companyname coname shortname 股票简称 证券简称 简称 股票名称 名称 company "
        "firm empresa 公司 name entity",
        "source": "",
        "open": "adjopen adjustedopen openadj open openprice openprc dlyopen 开盘价 开盘 apertura otwarcie",
        "volume": "volume vol dlyvol mthvol 成交量 交易量 volumen wolumen",
        "multiplier": "adjfactor 复权因子",
        "divisor": "cfacpr dlycumfacpr ajexdi",
        "time": "timestamp datetime publishedat published publishtime publisheddate pubdate createdat reptime 发布时间 "
        "fechahora time 时间 hora createdutc",
        "clock": "exacttime clocktime clock timeofday localtime hhmm hhmmss",
        "timezone": "timezone tz tzname tzinfo timezonename sourcetimezone utcoffset gmtoffset tzoffset timezoneoffset "
        "时区 zonahoraria",
        "date": "date tradedate tradingdate 日期 交易日期 发布日期 fecha day observationdate period periodo timeperiod "
        "mthcaldt dlycaldt yyyymmdd data",
        "year": "year fiscalyear fyear fy ano anio ejercicio 年份 年度 年",
        "quarter": "quarter trimestre 季度",
        "month": "month mes 月份 月 yyyymm",
        "close": "adjclose adjustedclose closeadj closehfq closeqfq cierreajustado 复权收盘价 "
        "close closelast closeprice closingprice "
        "收盘价 收盘 cierre ultimo price precio last pxlast zamkniecie prc dlyprc dlyclose mthprc prccd",
        "previous_close": "preclose 前收盘 前收盘价 昨收价",
        "split": "split",
        "transcript": "transcript transcriptpath transcriptfile textfile textpath folder path",
        "audio": "audio audiopath audiofile recording clips",
        "measures": "measures features",
        "file": "file filename filepath path archivo 文件 文件名",
        "industry": "industry industria 行业 sector",
        "role": "role authorrole cargo 职务 职位 position",
        "weight": "weight peso ponderador 权重",
        "outlet": "outlet newspaper publication medio diario periodico 媒体 报纸 source sourcename fuente 来源 "
        "publisher paper media domain",
        "value": "",
        "period_end": "periodend periodenddate fiscalyearend yearend datadate fpedats pends reportdate enddate 报告期 "
        "截止日期",
        "filed": "filed filingdate fillingdate fileddate datefiled filedat filedon acceptancedatetime accepteddate "
        "acceptancedate accepted datekey publishdate publisheddate datepublished publicationdate fdate releasedate "
        "rdq anndate announcementdate fanndate 公告日期 披露日期",
        "restated": "restateddate",
        "span": "fiscalperiod fp fiscalp pdicity",
        "format": "datafmt",
        "delisting": "dlret",
        "split_factor": "splitfactor ajex",
        "forecast": "forecast epsforecast consensus meanest medest",
        "measure": "measure",
        "forecast_period": "fpi",
        "own_eps": "eps actual actualeps value",
        "made": "forecastdate statpers anndats estimatedate date",
        "traded": "close prc dlyprc dlyclose mthprc closeprice price cierre 收盘价",
        "grade": "rating grade creditrating ratinggrade splticrm calificacion 评级 信用评级",
        "rated": "ratingdate dateofrating failuredate faildate closingdate faileddate",
        "cik": "cik",
        "company": "corporation companyname company conm name bankname",
        "kind": "kind form formtype type",
        "return": "ret return returns totalreturn monthlyreturn mthret dlyret retx mthretx dlyretx",
        "market_cap": "marketcap marketvalue mktcap mthcap dlycap",
    }.items()
}


@lru_cache(maxsize=2**16, typed=True)
def plain(name: object) -> str:
    """A name without case, accents, spacing or punctuation."""
    return regex.sub(r"[^\p{L}\p{N}]", "", unicodedata.normalize("NFKD", str(name)).casefold())


@lru_cache(maxsize=2**16, typed=True)
def _unitless(name: object) -> str:
    return plain(regex.sub(r"\s*[(（\[].*[)）\]]\s*$", "", remove_zone_suffix(str(name))))


@dataclass
class Columns:
    """The names that the user gave, which go before the usual ones in each file that has them."""

    named: Mapping[str, str | Sequence[str] | None] = field(default_factory=dict)
    option: str = "data.columns"
    _headers: dict[str, list[str]] = field(default_factory=dict, init=False)

    def __post_init__(self) -> None:
        for role in self.named:
            if role not in USUAL_NAMES:
                raise InputError(f"{self.option}.{role} is not a role.{did_you_mean(role, USUAL_NAMES)}")

    def given(self, role: str) -> list[str]:
        names = self.named.get(role) or []
        return [names] if isinstance(names, str) else list(names)

    @cached_property
    def _known(self) -> set[str]:
        return {plain(name) for role, usual in USUAL_NAMES.items() for name in (*usual, *self.given(role))}

    def recognised(self, cells: Iterable[object]) -> int:
        """How many of a row's cells are column names: the header is the row with the most."""
        short = (text for cell in cells if len(text := str(cell)) < 80)
        return sum(plain(text) in self._known or _unitless(text) in self._known for text in short)

    def is_text(self, name: object) -> bool:
        return plain(str(name)) in (*USUAL_NAMES["text"], *map(plain, self.given("text")))

    def find(self, table: pd.DataFrame, role: str, source: str) -> str | None:
        self._headers.setdefault(role, []).extend(table.columns)
        for name in self.given(role):
            if name in table.columns:
                return name
        claimed = {plain(name) for other in self.named if other != role for name in self.given(other)}
        usual = [name for name in USUAL_NAMES[role] if name not in claimed]
        for name in (*map(plain, self.given(role)), *usual):
            matches = [column for column in table.columns if name in (plain(column), _unitless(column))]
            matches = [column for column in matches if table.empty or table[column].notna().any()]
            if len(matches) > 1:
                raise InputError(
                    f"{source}: the columns {listed(map(repr, matches))} could each be the {role}. "
                    f"Name one with {self.option}.{role}=NAME."
                )
            if matches:
                return str(matches[0])
        return None

    def find_all(self, table: pd.DataFrame, role: str) -> list[str]:
        """Every column that the user named for the role, or else every one with a usual name."""
        self._headers.setdefault(role, []).extend(table.columns)
        claimed = {plain(name) for other in self.named if other != role for name in self.given(other)}
        for names in (set(map(plain, self.given(role))), set(USUAL_NAMES[role]) - claimed):
            if found := [str(column) for column in table.columns if names & {plain(column), _unitless(column)}]:
                return found
        return []

    def ranked(self, table: pd.DataFrame, role: str) -> list[str]:
        """The columns of `find_all`, the most preferred first: for a role that a run can do without."""
        order = {name: place for place, name in enumerate(USUAL_NAMES[role])}
        return sorted(self.find_all(table, role), key=lambda name: order.get(_unitless(name), 0))

    def require(self, table: pd.DataFrame, role: str, source: str) -> str:
        if (name := self.find(table, role, source)) is None:
            asked = f" ({listed(map(repr, self.given(role)))} was asked for)" if self.given(role) else ""
            raise InputError(
                f"{source} has no {role} column with anything in it{asked}. Its columns are: "
                f"{listed(table.columns, 30)}. Name the right one with {self.option}.{role}=NAME."
            )
        return name

    def check_used(self, roles: Iterable[str]) -> None:
        """A given name that no file has is a slip, even though a usual name stood in for it."""
        for role in roles:
            headers = list(dict.fromkeys(self._headers.get(role, [])))
            for name in self.given(role):
                if plain(name) not in {form(header) for header in headers for form in (plain, _unitless)}:
                    raise InputError(
                        f"{self.option}.{role}={name}: no input that has a {role} has that column. "
                        f"The columns are: {listed(headers, 30) or 'none'}.{did_you_mean(name, headers)}"
                    )
