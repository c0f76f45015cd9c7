"""The launcher behind `make tpu-train`. It needs only the standard library, git and gcloud.

The launcher asks Google for a TPU (machine.py) and asks again after a preemption (supervisor.py).
Each of the TPU's hosts runs the job by itself from the moment it boots (worker.py). The two sides
never connect: they leave files for each other in a bucket (bucket.py).
"""
