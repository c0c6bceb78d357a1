"""SynDD, the video data set of the AI City Challenge's third track, in its three editions."""
