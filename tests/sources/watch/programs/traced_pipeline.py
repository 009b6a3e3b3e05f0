"""Two cases of two agents that share no words, under the program's own tracing."""

import sys

from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from pydantic_ai import Agent

provider = TracerProvider()
provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter(sys.argv[1])))
trace.set_tracer_provider(provider)
Agent.instrument_all()

router = Agent("openai-chat:m", name="router", instructions="Choose a desk.")
greeter = Agent("openai-chat:m", name="greeter", instructions="Greet the customer.")
with trace.get_tracer("shop").start_as_current_span("main"):
    for question, name in (("Where is my parcel?", "Ann"), ("Can I pay later?", "Bo")):
        router.run_sync(question)
        print(greeter.run_sync(name).output)
