"""From a marker to a scale, and from a mask to an area and a share of the body's surface."""
