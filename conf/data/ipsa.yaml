# Acuña's labelled texts, and the letters of the chairmen of Chile's IPSA firms for 2020.
defaults:
  - percepciones

letters: ${data_root}/letters/percepciones/cartas_accionistas.csv
role: chair
year: 2020
