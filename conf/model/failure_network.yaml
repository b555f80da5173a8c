# Chen et al.'s two-layer network, on two kinds of topics of two kinds of filing.
defaults:
  - rater

name: network
learners: [mlp]
inputs:
  ratios: null
  topics: null
  encoder: null
  both: null
  lda_8k: ["lda:8-K"]
  lsa_8k: ["lsa:8-K"]
  lda_10k: ["lda:10-K"]
  lsa_10k: ["lsa:10-K"]
stacked: false
served: [mlp_lda_8k, mlp_lda_10k]
topics: 10
