"""Image input and output: decoding, file discovery, ROS encodings and the overlay."""
