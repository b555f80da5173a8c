_target_: tonecast.tracking.wandb.Wandb

project: ${oc.env:WANDB_PROJECT,tonecast}
entity: null         # default: your W&B account's
group: null          # default: in a sweep, the sweep's name
tags: []
offline: false       # write to the run folder only, for `wandb sync` to send later
upload_model: false  # model/, as an artifact
upload_texts: false  # the predicted texts, and whatever in the report quotes them
