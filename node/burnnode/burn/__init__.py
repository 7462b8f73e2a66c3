"""What a burn unit knows: causes, depths, body surface and cautions. No other folder does."""
