from celery import Task

from webapp.celery import app
from webapp.jobs.runner import run_queued


@app.task(name="run_job", bind=True)
def run_job(task: Task, job_id: int) -> None:
    run_queued(job_id, worker=str(task.request.hostname))
