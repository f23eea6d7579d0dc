"""Line samples: watches the user's lines for about a second."""
