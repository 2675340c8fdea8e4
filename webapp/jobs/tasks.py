from webapp.celery import app
from webapp.jobs.runner import run_queued


@app.task(name="run_job")
def run_job(job_id: int) -> None:
    run_queued(job_id, worker=app.conf.worker_name)
