_target_: tonecast.models.tfidf_ridge.TfidfRidge
name: tfidf

on_prices: true             # learn what the price-history model leaves over; false: forecast alone
price_penalty: ${oc.select:baselines.price.penalty,0.5}
greetings: true             # with on_prices, use the hour that English greetings give away
penalties: [0.3, 1, 3, 10]  # the one with the lowest validation error is kept
