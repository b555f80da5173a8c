"""Which financial statement an item belongs to, and its unit, where only its name can say."""

import regex

CODES = {"BS": "balance sheet", "IS": "income", "CF": "cash flow", "CI": "comprehensive income", "EQ": "equity"}
FOOTNOTES, UNASSIGNED = "footnotes", "unassigned"

# The first that fits a tag. Each is for amounts at a date, or for those over a year.
AT_A_DATE = {
    FOOTNOTES: r"DeferredTax(?!(Assets|Liabilities)(Net)?(Current|Noncurrent)$)|Future|Maturit|DueIn|DueAfter|Due$|Year"
    r"|FairValue|Unrecognized|DefinedBenefitPlan|Sharebased|ShareBased|Carryforward|Unrealized|Number|Rate|Entity"
    r"|Gross$|Notional|Maximum|LineOfCreditFacility|DebtInstrument|BusinessAcq|BusinessComb|AmortizedCost",
    "BS": "",
}
OVER_A_YEAR = {
    FOOTNOTES: r"Reconciliation|DefinedBenefitPlan[A-Z]|CompensationArrangement|Unrecognized|Antidilutive|Rate|Number$"
    r"|(Federal|Foreign|StateAndLocal|Domestic)\w*Tax|Domestic$|Foreign$|ProForma|Rent|Lease\w*Expense|Warranty",
    "CI": r"ComprehensiveIncome",
    "CF": r"^(Payments|Proceeds|Repayments|IncreaseDecrease|NetCash|CashProvided|EffectOfExchange)|Noncash"
    r"|PeriodIncreaseDecrease|Paid(Net)?$|^ShareBasedCompensation$"
    r"|^DeferredIncomeTax|^Depreciation|^Amortization|Activities$|OnSale",
    "EQ": r"^(Stock(Issued|Repurchased)|TreasuryStock|AdjustmentsToAdditional|Dividends|MinorityInterest|Stockholders)",
    "IS": "",
}
PER_SHARE = regex.compile(
    r"(?i)per[ _]?(basic|diluted|common)?[ _]?(share|unit)|(^|[^a-z])[edb]ps|^(op|dv)e?ps|^prc|每股"
)
SHARES = regex.compile(r"(?i)^(csh|(number|weighted|basic|diluted).*shares?|shares)")


def statement_of_tag(tag: str, at_a_date: bool) -> str:
    found = next(code for code, form in (AT_A_DATE if at_a_date else OVER_A_YEAR).items() if regex.search(form, tag))
    return CODES.get(found, found)


def statement_of_column(name: str) -> str:
    """By a prefix such as `BS: `."""
    return CODES.get(name.partition(":")[0].upper(), UNASSIGNED)


def unit_of(name: str) -> str:
    return "per share" if PER_SHARE.search(name) else "shares" if SHARES.match(name) else "money"
