"""Running many independent tasks on other processes or machines."""
