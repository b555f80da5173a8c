defaults:
  - cnn

name: lstm
kind: lstm
