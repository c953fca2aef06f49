(* Min and Chung's Theorem 2.1, and the scale ln 3/δ for one-hot targets. *)

From Coq Require Import Bool List Reals Lia Lra.
From Certsep Require Import Statements.
Import ListNotations.
Open Scope R_scope.

Lemma exp_le s t : s <= t -> exp s <= exp t.
Proof. intros [H| ->]; [left; now apply exp_increasing|lra]. Qed.

Lemma ρ_spec t : ρ t * (1 + exp (- t)) = 1 /\ 0 < ρ t < 1.
Proof.
  pose (exp_pos (- t)). assert (ρ t * (1 + exp (- t)) = 1) by (unfold ρ; field; lra).
  repeat split; nra.
Qed.

Lemma ρ_opp t : ρ (- t) = 1 - ρ t.
Proof. unfold ρ. rewrite Ropp_involutive, exp_Ropp. pose (exp_pos t). field. lra. Qed.

Lemma ρ_le s t : s <= t -> ρ s <= ρ t.
Proof.
  intros H%Ropp_le_contravar%exp_le. pose (ρ_spec s). pose (ρ_spec t). pose (exp_pos (- t)). nra.
Qed.

(* This holds for a negative scale too, since the right side is then above 1. *)
Lemma ρ_tail c δ t : 0 < δ <= t -> Rabs (ρ (c * t) - 1) <= exp (- (c * δ)).
Proof.
  intros H. pose (ρ_spec (c * t)). rewrite Rabs_left by lra. destruct (Rle_dec 0 c).
  - assert (exp (- (c * t)) <= exp (- (c * δ))) by (apply exp_le; nra).
    pose (exp_pos (- (c * t))). nra.
  - assert (exp 0 <= exp (- (c * δ))) by (apply exp_le; nra). rewrite exp_0 in *. lra.
Qed.

Lemma boundaries_in_order k (b : nat -> R) : (forall l, (1 <= l <= k)%nat -> b l < b (S l)) ->
  forall l n, (l <= n)%nat -> (1 <= l)%nat -> (n <= S k)%nat -> b l <= b n.
Proof.
  intros B l n H L. induction H; intros N; [lra|]. specialize (IHle ltac:(lia)).
  specialize (B m ltac:(lia)). lra.
Qed.

(** * Theorem 2.1 *)

Lemma squares_nonneg f k : 0 <= Σ k (fun l => f l ^ 2).
Proof. induction k; simpl in *; nra. Qed.

(* Cauchy and Schwarz, against errors of at most e. *)
Lemma weighted_errors f error e k :
  0 <= e -> (forall l, (1 <= l <= k)%nat -> Rabs (error l) <= e) ->
  Rabs (Σ k (fun l => f l * error l)) <= sqrt (INR k) * sqrt (Σ k (fun l => f l ^ 2)) * e.
Proof.
  intros E. induction k; intros H; [simpl; rewrite Rabs_R0, sqrt_0; lra|].
  specialize (IHk (fun l L => H l ltac:(lia))). specialize (H (S k) ltac:(lia)).
  pose proof (sqrt_cauchy (sqrt (INR k)) 1 (sqrt (Σ k (fun l => f l ^ 2))) (Rabs (f (S k)))) as C.
  rewrite !Rsqr_sqrt, <- Rsqr_abs, Rsqr_1, Rsqr_pow2 in C by auto using pos_INR, squares_nonneg.
  rewrite S_INR. cbn [Σ]. eapply Rle_trans; [apply Rabs_triang|]. rewrite Rabs_mult.
  apply (Rmult_le_compat_r _ _ _ E) in C. apply (Rmult_le_compat_l _ _ _ (Rabs_pos (f (S k)))) in H.
  lra.
Qed.

Lemma telescope Y j (h : nat -> R) i k :
  Σ k (fun l => step Y j l * (h l - if (l <=? i)%nat then 1 else 0)) =
  Σ k (fun l => step Y j l * h l) - (Y (Nat.min k i) j - Y O j).
Proof.
  induction k; [simpl; ring|]. cbn [Σ]. rewrite IHk. unfold step at 2 4.
  replace (S k - 1)%nat with k by lia.
  destruct (Nat.leb_spec (S k) i); [rewrite !Nat.min_l by lia|rewrite !Nat.min_r by lia]; ring.
Qed.

Lemma in_maximum v values : In v values -> v <= fold_right Rmax 0 values.
Proof.
  induction values; simpl; [easy|]. intros [->|V]; [apply Rmax_l|].
  eapply Rle_trans; [|apply Rmax_r]; auto.
Qed.

Theorem theorem_2_1 : Theorem_2_1.
Proof.
  intros δ a k b i x m Y ε c column longest (D & B & I & X) Zero E C j J.
  pose proof (boundaries_in_order k b B) as Order. pose proof (exp_pos (- (c * δ))) as P.
  pose proof (telescope Y j (fun l => ρ (c * (x · a - b l))) i k) as T.
  rewrite Nat.min_r, Zero, Rminus_0_r in T by lia. unfold output. rewrite <- T.
  eapply Rle_trans; [apply weighted_errors with (e := exp (- (c * δ))); [lra|]|].
  - intros l L. destruct (Nat.leb_spec l i).
    + assert (b l <= b i) by (apply Order; lia). apply ρ_tail. lra.
    + assert (b (S i) <= b l) by (apply Order; lia).
      replace (c * (x · a - b l)) with (- (c * (b l - x · a))) by ring.
      rewrite ρ_opp, Rminus_0_r, Rabs_minus_sym. apply ρ_tail. lra.
  - fold (column j). assert (L : column j <= longest) by (apply in_maximum, in_map, in_seq; lia).
    apply (Rmult_le_compat_l _ _ _ (sqrt_pos (INR k))) in L. set (V := _ * longest) in *.
    apply Rle_trans with (V * exp (- (c * δ))); [apply Rmult_le_compat_r; lra|].
    destruct (Rle_lt_dec V 0); [nra|].
    assert (G : ln (V / ε) <= c * δ).
    { apply (Rmult_le_compat_r δ) in C; [|lra]. eapply Rle_trans; [right|exact C]. field. lra. }
    apply exp_le in G. rewrite exp_ln in G by now apply Rdiv_lt_0_compat.
    rewrite exp_Ropp. pose proof (exp_pos (c * δ)).
    apply (Rmult_le_reg_r (exp (c * δ) / ε)); [now apply Rdiv_lt_0_compat|].
    replace (ε * _) with (exp (c * δ)) by (field; lra).
    eapply Rle_trans; [right|exact G]. field. lra.
Qed.

(** * The scale ln 3/δ *)

(* The output is a mean of the targets y, and interval i's weight h i - h (i + 1) exceeds 1/2. *)
Lemma own_share (y h : nat -> R) i k : (1 <= i <= k)%nat -> (forall l, 0 <= y l) -> y i = 1 ->
  (forall l, 0 < h l < 1) -> (forall l, (1 <= l < k)%nat -> h (S l) <= h l) ->
  3 / 4 < h i -> h (S i) < 1 / 4 ->
  1 / 2 < y O + Σ k (fun l => (y l - y (l - 1)%nat) * h l).
Proof.
  intros I Y Own H Down High Low. set (g n := y O + Σ n (fun l => (y l - y (l - 1)%nat) * h l)).
  assert (G : forall n, (n <= k)%nat ->
              y n * h n <= g n /\ ((i < n)%nat -> 1 / 2 + y n * h n < g n)).
  { induction n; intros N; [unfold g; simpl; pose (Y O); pose (H O); split; [nra|lia]|].
    destruct (IHn ltac:(lia)) as [A B].
    replace (g (S n)) with (g n + (y (S n) - y n) * h (S n))
      by (unfold g; simpl; rewrite Nat.sub_0_r; ring).
    destruct n; [unfold g; simpl; pose (Y O); pose (H 1%nat); split; [nra|lia]|].
    pose proof (Rmult_le_compat_l _ _ _ (Y (S n)) (Down (S n) ltac:(lia))). split; [lra|].
    intros ?. destruct (Nat.eq_dec i (S n)) as [->|];
      [rewrite Own in *|specialize (B ltac:(lia))]; lra. }
  destruct (G k (le_n k)) as [A B]. fold (g k). destruct (Nat.eq_dec i k) as [->|].
  - rewrite Own in A. lra.
  - specialize (B ltac:(lia)). pose (Y k). pose (H k). nra.
Qed.

Theorem one_hot_scale : One_hot_scale.
Proof.
  intros δ a k b i x class c (D & B & I & X) C g. set (h l := ρ (c * (x · a - b l))).
  assert (L : 0 < ln 3) by (rewrite <- ln_1; apply ln_increasing; lra).
  assert (G : ln 3 <= c * δ).
  { apply (Rmult_le_compat_r δ) in C; [|lra]. eapply Rle_trans; [right|exact C]. field. lra. }
  assert (0 < c) by nra.
  assert (Far : forall t, δ < t -> ρ (- (c * t)) < 1 / 4).
  { intros t T. assert (E : exp (ln 3) < exp (- - (c * t))) by (apply exp_increasing; nra).
    rewrite exp_ln in E by lra. pose (ρ_spec (- (c * t))). nra. }
  assert (Share : forall y, (forall l, 0 <= y l) -> y i = 1 ->
                  1 / 2 < y O + Σ k (fun l => (y l - y (l - 1)%nat) * h l)).
  { intros y Y Own. apply (own_share y h i k I Y Own); unfold h.
    - intros. apply ρ_spec.
    - intros l ?. specialize (B l ltac:(lia)). apply ρ_le. nra.
    - specialize (Far (x · a - b i)). rewrite ρ_opp in Far. lra.
    - replace (c * _) with (- (c * (b (S i) - x · a))) by ring. apply Far. lra. }
  assert (Range : forall l j, 0 <= one_hot class l j <= 1).
  { intros. unfold one_hot. destruct (_ && _); lra. }
  split.
  - rewrite <- (Rplus_0_l (g _)).
    apply (Share (fun l => one_hot class l (class i))); [intros; apply Range|].
    unfold one_hot. rewrite Nat.eqb_refl. destruct i; [lia|reflexivity].
  - intros j J. specialize (Share (fun l => 1 - one_hot class l j)). cbv beta in Share.
    replace (Σ k _) with (- g j) in Share
      by (unfold g, output, step, h; clear; induction k; cbn [Σ]; lra).
    change (one_hot class 0 j) with 0 in Share. cut (1 / 2 < 1 - 0 + - g j); [lra|].
    apply Share; [intros l; pose (Range l j); lra|]. unfold one_hot.
    destruct (Nat.eqb_spec (class i) j); [congruence|]. rewrite andb_false_r. ring.
Qed.

(* The hypothesis of both can be met: the point 3/2, between the boundaries 1 and 2. *)
Example inside_can_be_met : inside (1 / 4) [1] 3 INR 1 [3 / 2].
Proof. repeat split; try lia; try (simpl; lra). intros. apply lt_INR. lia. Qed.
