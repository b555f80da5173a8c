# @package _global_
# The ratings pipeline with Chen et al.'s settings: do the topics of a bank's filings tell that it will fail?
defaults:
  - ratings
  - override /model: failure_network

name: bank_failure
objective: val/average_precision

data:
  target: failure
  kinds: [8-K, 10-K]
tasks:
  rating:
    question: Do filings tell of failure?
    gains:
      text: [majority, MODEL]
      LDA over LSA: [MODEL_mlp_lsa_8k, MODEL_mlp_lda_8k]
      8-Ks over 10-Ks: [MODEL_mlp_lda_10k, MODEL_mlp_lda_8k]
