# @package _global_
# Hajek et al.'s table.
defaults:
  - ratings
  - override /model: rating_table

name: ratings_paper

data:
  learn_without_text: false
tasks:
  rating:
    gains:
      text: [MODEL_forest_ratios, MODEL]
    caveats:
      - >-
        Departures from the paper: bayes is Gaussian naive Bayes, not a Bayesian network. Folds keep each firm on one
        side, and the learners' settings are our choices.
