_target_: tonecast.tracking.files.FilesOnly
