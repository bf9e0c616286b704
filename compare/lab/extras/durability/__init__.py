"""`compare durable`: what each way of saving a turn runs again after a kill, and what it costs."""
