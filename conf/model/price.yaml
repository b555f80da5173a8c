_target_: tonecast.models.price_history.PriceHistory
name: price

penalty: 0.5      # of the ridge on the price history, whose predictors are standardised; null leaves only a constant
given: null       # past or firm_mean: take that figure as the forecast, where a call has one
greetings: false  # add the hour that English greetings give away, which makes it a model of the words
