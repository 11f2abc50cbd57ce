"""Lets SGLang import without an NVIDIA driver: sgl_kernel's native library is never loaded."""
import sys
import types

loader = types.ModuleType("sgl_kernel.load_utils")
loader._load_architecture_specific_ops = loader._preload_cuda_library = lambda: None
sys.modules[loader.__name__] = loader
