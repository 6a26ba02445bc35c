"""The bundled model. The Python package ships this folder as `oido.models`."""
