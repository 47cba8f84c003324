from celery import Celery
from django.conf import settings

# Celery's Django fix-up would open a new database connection for every task.
app = Celery("spendgate", include=["hitl.tasks"], fixups=[])
app.conf.update(
    broker_url=settings.REDIS_URL or "memory://localhost",
    broker_connection_max_retries=None,
    broker_connection_timeout=2,
    broker_transport_options={
        "polling_interval": 1 if settings.REDIS_URL else 0.02,
        "socket_connect_timeout": 2,
        "socket_timeout": 5,
        "max_retries": 0,
    },
    task_default_queue="spendgate",
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=0,
)
app.set_default()
