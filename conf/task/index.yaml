_target_: tonecast.tasks.index.SentimentIndex

quoted: 5    # the most and the least optimistic paragraphs shown
caveats: []  # sentences for the top of the report
