"""The accounting items that labels and ratios need, by their XBRL tags and their names at Compustat and SimFin."""

# In order of preference, and matched as `plain` spells them. A minus marks an item that its vendor signs the other way.
CONCEPTS = {
    concept: names.split()
    for concept, names in {
        "eps": "EarningsPerShareBasic EarningsPerShareBasicAndDiluted EarningsPerShareDiluted epspx epspi epsfx epsfi "
        "eps BasicEps EpsBasic EarningsPerShare DilutedEps EpsDiluted 每股收益 基本每股收益",
        "shares": "WeightedAverageNumberOfSharesOutstandingBasic "
        "WeightedAverageNumberOfShareOutstandingBasicAndDiluted WeightedAverageNumberOfDilutedSharesOutstanding "
        "cshpri csho SharesBasic BasicShares SharesOutstanding shares",
        "assets": "Assets at TotalAssets 总资产 资产总计",
        "net_income": "NetIncomeLossAvailableToCommonStockholdersBasic NetIncomeLoss ProfitLoss ibcom ni ib "
        "NetIncomeCommon NetIncome earnings 净利润",
        "market_value": "MarketCap MarketValue mkvalt EntityPublicFloat",
        "sales": "Revenues RevenueFromContractWithCustomerExcludingAssessedTax SalesRevenueNet SalesRevenueGoodsNet "
        "RevenueFromContractWithCustomerIncludingAssessedTax sale revt Revenue sales TotalRevenue 营业收入",
        "cost_of_sales": "CostOfGoodsAndServicesSold CostOfRevenue CostOfGoodsSold cogs CostOfSales",
        "research": "ResearchAndDevelopmentExpense xrd ResearchDevelopment",
        "advertising": "AdvertisingExpense xad",
        "depreciation": "DepreciationDepletionAndAmortization DepreciationAndAmortization Depreciation dp "
        "DepreciationAmortization",
        "operating_income": "OperatingIncomeLoss oiadp OperatingIncome",
        "interest": "InterestExpense InterestExpenseNonoperating InterestExpenseDebt xint -InterestExpenseNet",
        "pretax_income": "IncomeLossFromContinuingOperationsBeforeIncomeTaxesExtraordinaryItemsNoncontrollingInterest "
        "IncomeLossFromContinuingOperationsBeforeIncomeTaxesMinorityInterestAndIncomeLossFromEquityMethodInvestments "
        "pi PretaxIncomeLoss PretaxIncome",
        "tax": "IncomeTaxExpenseBenefit txt -IncomeTaxExpenseBenefitNet",
        "equity_method_income": "IncomeLossFromEquityMethodInvestments esub",
        "minority_income": "NetIncomeLossAttributableToNoncontrollingInterest mii",
        "comprehensive_income": "ComprehensiveIncomeNetOfTax citotal",
        "preferred_dividends": "PreferredStockDividendsIncomeStatementImpact DividendsPreferredStock dvp",
        "cash": "CashCashEquivalentsAndShortTermInvestments CashAndCashEquivalentsAtCarryingValue Cash che "
        "CashCashEquivalentsShortTermInvestments",
        "investments": "LongTermInvestments MarketableSecuritiesNoncurrent AvailableForSaleSecuritiesNoncurrent ivao "
        "LongTermInvestmentsReceivables",
        "receivables": "AccountsReceivableNetCurrent ReceivablesNetCurrent rect AccountsNotesReceivable receivables",
        "inventory": "InventoryNet invt Inventories inventory",
        "current_assets": "AssetsCurrent act TotalCurrentAssets CurrentAssets",
        "plant": "PropertyPlantAndEquipmentNet ppent PropertyPlantEquipmentNet",
        "current_liabilities": "LiabilitiesCurrent lct TotalCurrentLiabilities CurrentLiabilities",
        "short_debt": "DebtCurrent LongTermDebtCurrent ShortTermBorrowings dlc ShortTermDebt",
        "long_debt": "LongTermDebtNoncurrent LongTermDebtAndCapitalLeaseObligations LongTermDebt dltt",
        "preferred": "PreferredStockValue pstk PreferredEquity",
        "equity": "StockholdersEquity StockholdersEquityIncludingPortionAttributableToNoncontrollingInterest seq ceq "
        "EquityBeforeMinorityInterest TotalEquity equity",
        "minority": "MinorityInterest mib",
        "cash_flow": "NetCashProvidedByUsedInOperatingActivities oancf NetCashFromOperatingActivities "
        "NetCashProvidedByUsedInOperatingActivitiesContinuingOperations OperatingCashFlow",
        "capital_spending": "PaymentsToAcquirePropertyPlantAndEquipment PaymentsToAcquireProductiveAssets capx capex "
        "-ChangeInFixedAssetsIntangibles",
        "dividends": "PaymentsOfDividendsCommonStock PaymentsOfDividends dvc dv DividendsPaid",
        "debt_repaid": "RepaymentsOfLongTermDebt RepaymentsOfDebt dltr",
        "debt_issued": "ProceedsFromIssuanceOfLongTermDebt ProceedsFromIssuanceOfDebt dltis",
        "stock_bought": "PaymentsForRepurchaseOfCommonStock prstkc -CashFromRepurchaseOfEquity",
    }.items()
}
# Vendors differ on their sign, and they are never truly negative.
OUTFLOWS = ("cost_of_sales", "research", "advertising", "depreciation", "dividends", "debt_repaid")
