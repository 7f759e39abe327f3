"""Neural models: their definitions, and the runtimes that execute them. Importing this loads no torch."""
