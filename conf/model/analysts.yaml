_target_: tonecast.models.logit.Analysts
name: analysts
