package dev.pacemark.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.pacemark.common.json.Json;
import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Runs real SGLang on CPUs, tensor-parallel across both nodes, with Gloo instead of NCCL. */
@EnabledIfSystemProperty(named = "sglang.venv", matches = ".+")
class SglangClusterIT extends AbstractClusterIT {

  @BeforeEach
  void configureSglangCluster() throws IOException {
    String venv = System.getProperty("sglang.venv");
    clusterConfig.remove("hca");
    clusterConfig
        .put("model_path", venv + "/tiny-llama")
        .put("startup_timeout", "3m")
        .put(
            "command",
            "SGLANG_HOST_IP=192.0.2.1{rank} python -m sglang.launch_server --model-path"
                + " {model_path} --host 0.0.0.0 --port {port} --node-rank {rank} --dist-init-addr"
                + " {head}:20000 {args}")
        .putObject("env")
        .put("PATH", venv + "/bin:" + System.getenv("PATH"))
        .put("PYTHONPATH", Path.of("../.ci/sglang/shim").toAbsolutePath().toString())
        .put("PYTHONDONTWRITEBYTECODE", 1)
        .put("TORCHDYNAMO_DISABLE", 1)
        .put("SGLANG_USE_CPU_ENGINE", 1)
        .put("SGLANG_CPU_OMP_THREADS_BIND", "0|1")
        // Otherwise the CPU build loads NCCL, which requires a GPU.
        .put("SGLANG_NCCL_SO_PATH", "none")
        .put("GLOO_SOCKET_IFNAME", "eth0")
        .put("HF_HUB_OFFLINE", 1);
    cliRunner.writeFile(
        "sglang.json",
        Json.createObject()
            .put("name", "tiny")
            .put("engine", "sglang")
            .put(
                "args",
                "--tp-size 2 --nnodes 2 --device cpu --attention-backend torch_native --load-format"
                    + " dummy --dtype float32 --max-total-tokens 8192 --sleep-on-idle"
                    + " --enable-metrics --api-key sk-real-5521 --json-model-override-args"
                    + " '{\"num_attention_heads\": 2, \"num_key_value_heads\": 2, \"head_dim\":"
                    + " 16}'")
            .toString());
    cliRunner.writeFile("cases.csv", "case_id,isl,osl,concurrency\nfirst,64,8,1\nsecond,64,32,4\n");
  }

  @Test
  void runsOnBothNodesAndRedactsApiKey() throws Exception {
    CliRunner.Result result = startRun("--deployment", "sglang.json").waitForExit();

    assertExitCodeAndOutput(result, 0, "2 passed");
    assertThat(result.outputDirectory().resolve("launches/1/rank1-gpu-b.log"))
        .content()
        .contains("node_rank=1", "api_key='***'");
    assertThat(readAllOutput(result)).doesNotContain("sk-real-5521");
    assertThat(result.readCsv("attribution.csv"))
        .extracting(row -> row.get("metric"))
        .contains("server.generation_tokens_per_s");
    assertClusterIsClean();
  }
}
