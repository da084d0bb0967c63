"""The fair queue: functions that each run inside one transaction."""
