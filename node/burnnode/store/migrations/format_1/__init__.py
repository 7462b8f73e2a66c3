"""Reading what format 1 stored. It uses nothing else of burnnode, so that later changes cannot break it."""
