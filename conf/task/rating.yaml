_target_: tonecast.tasks.rating.Rating

question: Does the text add to the ratios?
# What is credited: a base, and the model that adds it. The first gives the verdict. Of the bases that a * matches, the
# best on the test rows is taken, which errs against the text.
gains:
  text: [MODEL*_ratios, MODEL]
alarm_rate: 0.05  # the share of rows flagged, at which the recall of failures is given
caveats: []       # sentences for the top of the report
