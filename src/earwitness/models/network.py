"""Running a network with ONNX Runtime."""

from earwitness.base.errors import ModelError
from earwitness.base.types import Array


class Network:
    """An ONNX graph on one CPU thread. Run several inputs from several threads to use more cores."""

    def __init__(self, graph: Array, name: str = "the network") -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()  # for Windows, and for a program that imported it before earwitness
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it keeps a plan for every input length met
        options.log_severity_level = 4
        try:
            self._session = onnxruntime.InferenceSession(graph.tobytes(), options, ["CPUExecutionProvider"])
        except Exception as error:  # ONNX Runtime's errors share no narrower class
            raise ModelError(f"{name}: is not an ONNX model that can be run, or is cut off or damaged") from error
        self._inputs = [node.name for node in self._session.get_inputs()]
        self.metadata: dict[str, str] = dict(self._session.get_modelmeta().custom_metadata_map)

    def __call__(self, *inputs: Array) -> list[Array]:
        """Return the graph's outputs, in its order."""
        outputs: list[Array] = self._session.run(None, dict(zip(self._inputs, inputs, strict=True)))
        return outputs
