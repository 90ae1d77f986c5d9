"""Serves moto on a free loopback port, prints its address, and exits when stdin closes."""

import logging
import sys
import threading
import warnings

from moto.awslambda.models import LambdaVersion, lambda_backends
from moto.cloudformation.models import Stack
from moto.cloudformation.responses import CloudFormationResponse
from moto.core.common_models import CloudFormationModel
from moto.core.responses import ActionResult
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

moto_app = DomainDispatcherApplication(create_backend_app)
lock = threading.Lock()


class SkippedType:
    """A Lambda resource type that moto's CloudFormation skips, named by a subclass's `TYPE`.

    A mixin, because moto finds only the direct subclasses of CloudFormationModel.
    """

    def __init_subclass__(cls):
        # moto derives a model's service from its module name.
        cls.__module__ = "moto.awslambda.models"

    @staticmethod
    def cloudformation_name_type():
        return ""

    @classmethod
    def cloudformation_type(cls):
        return cls.TYPE


class FunctionUrl(SkippedType, CloudFormationModel):
    """moto fails any stack that reads an attribute of a skipped URL. No handler serves this address."""

    TYPE = "AWS::Lambda::Url"

    @classmethod
    def create_from_cloudformation_json(cls, *args, **kwargs):
        return cls()

    def get_cfn_attribute(self, attribute_name):
        return f"http://127.0.0.1:{server.port}/no-function-url/"


class Alias(SkippedType, CloudFormationModel):
    """Creates the alias through moto's Lambda backend, which supports aliases."""

    TYPE = "AWS::Lambda::Alias"

    @classmethod
    def create_from_cloudformation_json(cls, resource_name, cloudformation_json, account_id, region_name, **kwargs):
        properties = cloudformation_json["Properties"]
        backend = lambda_backends[account_id][region_name]
        backend.create_alias(properties["Name"], properties["FunctionName"], properties["FunctionVersion"], "", None)
        return cls()


# An alias reads its version's number, the only version attribute that the CDK references.
LambdaVersion.get_cfn_attribute = lambda self, attribute_name: str(self.version)
# moto keeps None for each resource that it skipped, and DescribeStackResource fails on it.
Stack.stack_resources = property(
    lambda self: [resource for resource in self.resource_map.values() if resource is not None]
)
# The CDK CLI reads each change set's warnings with DescribeEvents, and retries moto's 500 for almost a minute.
CloudFormationResponse.describe_events = lambda self: ActionResult({"OperationEvents": []})


def handle_request_serially(environ, start_response):
    # moto checks a condition and then writes, with no lock between: two conditional writes can both succeed.
    with lock:
        return list(moto_app(environ, start_response))


# Suppresses the log line for each request and the warning for each skipped resource type, but not errors.
logging.disable(logging.WARNING)
warnings.filterwarnings("ignore", "Tried to parse")
server = make_server("127.0.0.1", 0, handle_request_serially, threaded=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"http://127.0.0.1:{server.port}", flush=True)
sys.stdin.read()
