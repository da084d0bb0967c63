"""The process that holds the models and runs the queue's jobs. It never sees a chat token."""
