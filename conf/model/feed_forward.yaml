defaults:
  - cnn

name: feed_forward
kind: feed_forward
