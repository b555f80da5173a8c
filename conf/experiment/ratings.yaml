# @package _global_
# A stack rates unseen firms from their ratios and the text of their reports, and says what the text adds.
defaults:
  - /model@baselines.majority: majority
  - /task@tasks.rating: rating
  - override /data: ratings
  - override /model: rater

name: ratings
objective: val/auc
