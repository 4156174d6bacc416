"""Many inputs on an executor: plan the jobs, run them in order, and deliver each result."""
