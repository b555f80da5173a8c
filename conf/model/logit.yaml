_target_: tonecast.models.logit.Logit
name: logit

predictors: [dupont]
stepwise_at: null  # the significance level of Ou and Penman's three steps
