"""What the tests of policies share."""


def set_policy(server, *flags):
    server.cli("project", "update", "default", *flags)


def events(job, reason):
    return [event["message"] for event in job.get("events")["events"] if event["reason"] == reason]
