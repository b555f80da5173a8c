_target_: tonecast.datamodules.filings.Filings

# With none given, the built-in sample is used.
filings: null         # companyfacts JSON or its bulk zip, Financial Statement Data Sets, or a wide firm-year table
prices: null          # daily or monthly closes or returns, for the portfolio
adjusted: false       # true: moves in a bare close that match a split ratio are real
size_deciles: null    # Fama and French's Portfolios_Formed_on_ME.csv; default: built from the panel
eps: null             # your own EPS by firm and year, such as I/B/E/S actuals, adjusted for splits
forecasts: null       # analysts' EPS forecasts: firm, the year forecast, the forecast and its date

columns:              # a name, or a list where files differ
  entity: null
  year: null
  period_end: null
  filed: null         # default: the latest of the filing, acceptance and announcement dates
  split_factor: null  # cumulative, as Compustat's ajex
  own_eps: null       # of data.eps
  forecast: null      # of data.forecasts, or next year's in a wide table
  made: null          # the date of a forecast
  date: null          # these four are of data.prices
  close: null
  return: null
  market_cap: null
  # The items that labels and ratios need, where their names are not XBRL's, Compustat's or SimFin's:
  eps: null
  shares: null
  assets: null
  net_income: null
  market_value: null
  sales: null
  cost_of_sales: null
  research: null
  advertising: null
  depreciation: null
  operating_income: null
  interest: null
  pretax_income: null
  tax: null
  equity_method_income: null
  minority_income: null
  comprehensive_income: null
  preferred_dividends: null
  cash: null
  investments: null
  receivables: null
  inventory: null
  current_assets: null
  plant: null
  current_liabilities: null
  short_debt: null
  long_debt: null
  preferred: null
  equity: null
  minority: null
  cash_flow: null
  capital_spending: null
  dividends: null
  debt_repaid: null
  debt_issued: null
  stock_bought: null
exclude: []           # columns of a wide table that must not be predictors
date_order: null      # dmy, mdy or ymd, where the column does not settle it
decimal: null         # point or comma, likewise

drift: true           # the label is the change in EPS less the mean of the past four
short_histories: true # also learn from filings with fewer past changes; they are never tested
scheme: calendar      # refit on every label that is out; rolling: two fiscal years to train and one to validate
refit_months: [3]     # on the 25th of each
test_from: null       # fiscal years of the filings; default: once a tenth of the labels are out
test_to: null
val_year: false       # with no test_from, leave the first such year untested, as a sweep needs

root: null            # set by public data sets
