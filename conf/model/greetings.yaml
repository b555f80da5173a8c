defaults:
  - price

name: greetings
penalty: ${oc.select:baselines.price.penalty,0.5}
greetings: true
