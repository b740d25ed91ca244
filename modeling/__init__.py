"""What a checkpoint needs to run. These files are copied into it, so they import only their siblings."""
