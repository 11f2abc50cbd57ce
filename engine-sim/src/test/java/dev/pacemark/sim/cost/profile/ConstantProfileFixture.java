package dev.pacemark.sim.cost.profile;

import static java.util.stream.Collectors.joining;

import dev.pacemark.input.deployment.DeploymentFile;
import dev.pacemark.model.deployment.CostModelSource;
import dev.pacemark.model.deployment.DeploymentSpec;
import dev.pacemark.sim.cost.CostModel;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Synthetic profiles of a 10-layer model with a constant time per operator, so that step times are
 * simple sums. Kernel-only times are half the eager ones.
 */
record ConstantProfileFixture(Path directory) {

  static ConstantProfileFixture writeTo(Path directory) throws IOException {
    ConstantProfileFixture profiles = new ConstantProfileFixture(directory);
    profiles.writeFile(
        "config.json",
        """
        {"model_type": "qwen3_moe", "num_hidden_layers": 10, "hidden_size": 1000,
         "num_attention_heads": 8, "num_key_value_heads": 2, "vocab_size": 50, "num_experts": 4,
         "num_experts_per_tok": 2, "moe_intermediate_size": 30}
        """);
    profiles.writeTables("", 1);
    profiles.writeTables("_kernel_only", 0.5);
    profiles.writeFile(
        "all_reduce.csv",
        "time_stats.all_reduce.median,num_workers,size\n0.03,2,2000\n0.03,2,2000000\n");
    return profiles;
  }

  private void writeTables(String suffix, double scale) throws IOException {
    StringBuilder linear =
        formatHeader(
            "n_head,n_kv_head,n_embd,n_expanded_embd,vocab_size,num_tokens",
            "input_layernorm attn_pre_proj attn_rope attn_post_proj post_attention_layernorm");
    StringBuilder attention =
        formatHeader(
            "n_embd,n_q_head,n_kv_head,block_size,is_prefill,batch_size,prefill_chunk_size,kv_cache_size,total_tokens,is_true_mixed_batch,"
                + "decode_batch_size,decode_avg_kv_cache_size,num_prefill_seqs,total_prefill_tokens,total_batch_size,batch_composition_ratio,"
                + "prefill_seq_lens,prefill_kv_cache_sizes",
            "attn_kv_cache_save attn_prefill attn_decode");
    StringBuilder moe =
        formatHeader(
            "num_experts,router_topk,hidden_dim,expert_hidden_dim,num_tokens,gating_runtime_context",
            "moe_gating_linear moe_gating_routing_topk moe_shuffling moe_grouped_gemm");
    for (int tpSize = 1; tpSize <= 2; tpSize++) {
      for (int size : List.of(1, 1000)) {
        int context = size == 1 ? 0 : 1024;
        linear.append(
            formatRow(tpSize, "8,2,1000,30,50," + size, scale, 0.01, 0.02, 0.03, 0.04, 0.05));
        attention.append(
            formatRow(
                tpSize,
                "1000,8,2,16,True,1,%d,%d,%1$d,,,,,,,,,".formatted(size, context),
                scale,
                0.01,
                0.2,
                0));
        attention.append(
            formatRow(
                tpSize,
                "1000,8,2,16,False,%d,0,%d,%1$d,,,,,,,,,".formatted(size, context),
                scale,
                0.01,
                0,
                0.1));
        moe.append(
            formatRow(
                tpSize, "4,2,1000,30," + size + ",standalone_legacy", scale, 0.02, 0.02, 0.1, 0.3));
        moe.append(
            formatRow(tpSize, "4,2,1000,30," + size + ",prefill_hot", scale, 0.01, 0.01, 0.1, 0.3));
      }
    }
    // Only TP 1 has a step with both prefill and decoding.
    attention.append(
        formatRow(
            1,
            "1000,8,2,16,True,3,0,0,21,True,1,64,2,20,3,0.667,\"[10, 10]\",\"[0, 0]\"",
            scale,
            0.01,
            0.7,
            0.4));
    writeFile("linear_op" + suffix + ".csv", linear.toString());
    writeFile("attention" + suffix + ".csv", attention.toString());
    writeFile("moe" + suffix + ".csv", moe.toString());
  }

  private static StringBuilder formatHeader(String columns, String operators) {
    return new StringBuilder(
        "num_tensor_parallel_workers,"
            + columns
            + Stream.of(operators.split(" "))
                .map(name -> ",time_stats." + name + ".median")
                .collect(joining())
            + "\n");
  }

  private static String formatRow(int tpSize, String cells, double scale, double... timesMs) {
    return tpSize
        + ","
        + cells
        + Arrays.stream(timesMs).mapToObj(timeMs -> "," + timeMs * scale).collect(joining())
        + "\n";
  }

  Path writeFile(String name, String content) throws IOException {
    return Files.writeString(directory.resolve(name), content);
  }

  /** A deployment that uses these profiles. {@code curves} is a JSON array. */
  DeploymentSpec createDeployment(String engine, String args, String curves) throws IOException {
    return DeploymentFile.read(
        writeFile(
            "deployment.json",
            """
            {"name": "flat", "engine": "%s", "model": "config.json", "args": "%s",
             "cost": {"profiles": ".", "curves": %s}}
            """
                .formatted(engine, args, curves)));
  }

  CostModel fitCost(int tpSize, String curves) throws IOException {
    return fitCost(tpSize, (CostModelSource.Profiles) createDeployment("vllm", "", curves).cost());
  }

  CostModel fitCost(int tpSize, CostModelSource.Profiles source) {
    return new ProfileDataset(
            source,
            new LayerSpec(source.model(), tpSize, 16, true),
            new ProfileCache(directory.resolve("cache")))
        .fit();
  }
}
