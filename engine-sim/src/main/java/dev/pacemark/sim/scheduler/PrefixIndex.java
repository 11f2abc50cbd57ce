package dev.pacemark.sim.scheduler;

/** A router's approximation of a server's cache: the prompts recently routed there. */
public final class PrefixIndex {
  private final RadixTree tree = new RadixTree(1, true);

  /** The length of the longest prefix shared with an earlier prompt. */
  public int matchPrefix(KvCache.Lease prompt, int tokens) {
    return prompt.isPrivate() ? 0 : tree.matchPrefix(tree.root, prompt.getPath(), tokens).getEnd();
  }

  public void add(KvCache.Lease prompt, int tokens) {
    if (!prompt.isPrivate()) {
      RadixTree.Node node = tree.matchPrefix(tree.root, prompt.getPath(), tokens);
      RadixTree.Node leaf =
          node.getEnd() < tokens ? tree.addLeaf(node, prompt.getPath(), tokens) : node;
      tree.lock(leaf);
      tree.unlock(leaf);
      tree.trim(KvCache.MAX_RETAINED_TOKENS, KvCache.MAX_RETAINED_PROMPTS);
    }
  }
}
