# Hajek et al.'s seven classifiers, on ratios, on topics and on both.
defaults:
  - rater

name: table
learners: [bayes, tree, forest, svm, mlp, logit, neighbours]
inputs:
  encoder: null
stacked: false
served: [forest_both, forest_ratios, forest_topics]
