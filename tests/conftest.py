import gc

# Compiling makes millions of small objects, and frequent collection takes a sixth of its time.
gc.set_threshold(2_000_000)
