import importlib.util

collect_ignore = [] if importlib.util.find_spec("torch") else ["test_trainer.py", "test_recipe.py"]
