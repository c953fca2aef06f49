(* Ghosal, Mahankali and Sun: Theorem 2.3, the closed form, and the counterexample to Claim A.6. *)

From Coq Require Import Bool List QArith Qreals Reals Lia Lra.
From Certsep Require Import Statements Kernel Claims.
Import ListNotations.
Open Scope R_scope.

Lemma dot_comm x : forall w, x · w = w · x.
Proof. induction x; intros [|v w]; simpl; rewrite ?IHx; ring. Qed.

Lemma dot_bound x w a b : size L2 x <= a -> size L2 w <= b -> - (a * b) <= x · w <= a * b.
Proof.
  intros X W. pose proof (holder L2 x w) as H. simpl dual in H.
  pose proof (Rmult_le_compat _ _ _ _ (size_nonneg L2 x) (size_nonneg L2 w) X W).
  unfold Rabs in H. destruct Rcase_abs; lra.
Qed.

Lemma size_le x r : 0 <= r -> x · x <= r * r -> size L2 x <= r.
Proof. intros P H. rewrite <- (sqrt_square r P). now apply sqrt_le_1_alt. Qed.

Lemma side_dec (s t : side) : {s = t} + {s <> t}.
Proof. decide equality. Qed.

(** * Theorem 2.3 *)

Section Readout.
Variables γ r : R.
Hypotheses (γ_pos : 0 < γ) (r_pos : 0 < r).
Let K := 1 + 2 * r / γ.

Lemma tail_of s x P h H : in_ball r ((s, x) :: P) -> algorithm_1 γ r ((s, x) :: P) (h :: H) ->
  in_ball r P /\ algorithm_1 γ r P H.
Proof.
  intros B [(_ & _ & _ & E) U]. split; [intros t z Z; apply (B t)|split; [|intros; apply U]];
    simpl; auto.
Qed.

(* A neuron that is off somewhere in the ball has a bias of at most r, so it stays below 2r. *)
Lemma feature_bound s x P h H z :
  in_ball r ((s, x) :: P) -> algorithm_1 γ r ((s, x) :: P) (h :: H) -> size L2 z <= r ->
  0 <= Rmax (at_point h z) 0 <= 2 * r.
Proof.
  intros B [(_ & Off & Alone & _) U] Z. specialize (U h (or_introl eq_refl)).
  assert (Bias : forall v, size L2 v <= r -> at_point h v <= 0 -> snd h <= r).
  { intros v V. pose (dot_bound _ _ _ _ V U). unfold at_point. lra. }
  assert (snd h <= r).
  { destruct (Rle_dec (snd h) r) as [|N]; [easy|].
    destruct Alone as [(v & V & O)|]; eauto. intros t v V. destruct (side_dec t s) as [|T]; [easy|].
    destruct N. apply (Bias v); [apply (B t); now right|]. specialize (Off t v V T). lra. }
  pose (dot_bound _ _ _ _ Z U). split; [apply Rmax_r|]. unfold at_point. apply Rmax_case; lra.
Qed.

(* Claim A.4. The first neuron is off at a later point, or else has that point's sign. *)
Lemma scores alone P : forall H, events γ alone P H ->
  forall s x, In (s, x) P -> 1 <= sign s * (Φ H x · algorithm_2 γ P H).
Proof.
  induction P as [|[s x] P IH]; intros [|h H] E t z Z; try easy. destruct E as (On & Off & _ & E).
  simpl. set (S := Φ H x · _). pose proof (Rabs_pos S).
  assert (C : 0 < (1 + Rabs S) / γ) by (apply Rdiv_lt_0_compat; lra).
  destruct Z as [[= <- <-]|Z].
  - fold S. rewrite Rmax_left by lra. apply (Rmult_le_compat_l _ _ _ (Rlt_le _ _ C)) in On.
    replace (_ / γ * γ) with (1 + Rabs S) in On by (field; lra).
    pose (Rle_abs S). pose proof (Rle_abs (- S)) as N. rewrite Rabs_Ropp in N.
    destruct s; simpl; lra.
  - specialize (IH H E t z Z). destruct (side_dec t s) as [->|T].
    + pose (Rmult_le_pos _ _ (Rlt_le _ _ C) (Rmax_r (at_point h z) 0)). destruct s; simpl in *; lra.
    + specialize (Off t z Z T). rewrite Rmax_right; lra.
Qed.

(* Claim A.5. Each neuron multiplies the greatest score, and so the next weight, by at most K. *)
Lemma growth P : forall H, in_ball r P -> algorithm_1 γ r P H -> let a := algorithm_2 γ P H in
  (forall z, size L2 z <= r -> 1 + Rabs (Φ H z · a) <= K ^ length P) /\
  4 * r * (r + γ) * a · a <= K ^ length P * K ^ length P - 1.
Proof.
  induction P as [|[s x] P IH]; intros H B A.
  { simpl. split; [intros; rewrite dot_nil, Rabs_R0|]; lra. }
  destruct H as [|h H]; [now destruct A|]. destruct (tail_of _ _ _ _ _ B A) as [B' A'].
  destruct (IH H B' A') as [Score Norm]. pose proof (Score x (B s x (or_introl eq_refl))) as X.
  simpl. set (k := K ^ _) in *. set (S := Φ H x · _) in *. pose proof (Rabs_pos S).
  pose proof (Rinv_0_lt_compat _ γ_pos).
  assert (C : 0 <= (1 + Rabs S) / γ <= k / γ) by (split; nra).
  replace (sign s * (1 + Rabs S) / γ) with (sign s * ((1 + Rabs S) / γ)) by lra.
  set (c := (1 + Rabs S) / γ) in *. split.
  - intros z Z. specialize (Score z Z). pose proof (feature_bound _ _ _ _ _ _ B A Z) as F.
    set (f := Rmax _ 0) in *.
    pose proof (Rabs_triang (f * (sign s * c)) (Φ H z · algorithm_2 γ P H)) as T.
    assert (L : 0 <= f * c <= 2 * r * (k / γ))
      by (split; [apply Rmult_le_pos|apply Rmult_le_compat]; lra).
    assert (Rabs (f * (sign s * c)) <= 2 * r * (k / γ)) by (apply Rabs_le; destruct s; simpl; lra).
    unfold K. lra.
  - assert (L : 4 * r * (r + γ) * (c * c) <= 4 * r * (r + γ) * (k / γ * (k / γ))).
    { apply Rmult_le_compat_l; [nra|apply Rmult_le_compat; lra]. }
    replace (K * k * (K * k)) with (k * k + 4 * r * (r + γ) * (k / γ * (k / γ)))
      by (unfold K; field; lra).
    destruct s; simpl; lra.
Qed.

Lemma bound_times_size P H : in_ball r P -> algorithm_1 γ r P H ->
  sqrt (INR (length P)) * M r γ (length P) * size L2 (algorithm_2 γ P H) <= 1.
Proof.
  intros B A. destruct (growth P H B A) as [_ G]. rewrite <- pow_add in G.
  destruct (Nat.eq_0_gt_0_cases (length P)) as [->|N]; [simpl; rewrite sqrt_0; lra|].
  replace (length P + length P)%nat with (2 * length P)%nat in G by lia.
  assert (1 < K) by (unfold K; pose (Rinv_0_lt_compat _ γ_pos); nra).
  assert (1 < K ^ (2 * length P)) by (apply Rlt_pow_R1; [easy|lia]). apply lt_0_INR in N.
  unfold M, size. fold K. set (k := K ^ _) in *. set (n := INR _) in *.
  rewrite <- sqrt_mult_alt, Rmult_comm, <- sqrt_mult_alt by (lra || apply dot_square).
  rewrite <- sqrt_1 at 2. apply sqrt_le_1_alt, (Rmult_le_reg_r (k - 1)); [lra|].
  rewrite Rmult_1_l. eapply Rle_trans; [right|exact G]. field. lra.
Qed.
End Readout.

Theorem theorem_2_3 : Theorem_2_3.
Proof.
  intros γ r P H G Rp B A a N bound. pose proof (scores γ G _ P H (proj1 A)) as S.
  pose proof (bound_times_size γ r G Rp P H B A) as L. repeat split; try assumption.
  exists a, 0. split; [reflexivity|]. intros s z ([t x] & [= -> <-] & X)%in_map_iff.
  specialize (S s x X). unfold score, bound, a, N. simpl dual. lra.
Qed.

(** * The closed form *)

Lemma dot_divided r x : forall z, z · map (fun u => u / r) x = x · z / r.
Proof. induction x; intros [|v z]; simpl; rewrite ?IHx; lra. Qed.

Lemma square_le x r : size L2 x <= r -> x · x <= r * r.
Proof. intros H. now apply dot_bound. Qed.

Theorem closed_form_meets_algorithm_1 : Closed_form.
Proof.
  intros γ δ r P Rp B (Both & Apart & Sorted) G. pose proof (Rinv_0_lt_compat _ Rp) as I.
  replace (δ * δ / (4 * r)) with (δ * δ / 4 / r) in G by (field; lra).
  assert (D : δ * δ <= 4 * (r * r)).
  { destruct (Both Positive) as [x X], (Both Negative) as [z Z]. specialize (Apart x z X Z).
    apply B in X, Z. pose proof (dot_bound _ _ _ _ X Z). apply square_le in X, Z. lra. }
  split.
  - clear Both B. induction Sorted as [|[s x] P Later _ IH]; simpl; [easy|].
    unfold at_point. simpl. repeat split.
    + rewrite dot_divided. lra.
    + intros t z Z T. rewrite dot_divided. rewrite Forall_forall in Later.
      pose proof (square_le _ _ (Later _ Z)) as L. simpl snd in L. rewrite size_square in L.
      assert (δ * δ <= x · x - 2 * x · z + z · z).
      { destruct s, t; try easy;
          [rewrite (dot_comm x z); cut (δ * δ <= z · z - 2 * z · x + x · x); [lra|]|];
          apply Apart; simpl; auto. }
      assert (N : x · z - x · x <= - (δ * δ / 2)) by lra.
      apply (Rmult_le_compat_r (/ r)) in N; lra.
    + right. apply (Rmult_le_reg_r r _ _ Rp). pose (dot_square x). field_simplify; lra.
    + apply IH. intros. apply Apart; now right.
  - intros h ([s x] & <- & X%B%square_le)%in_map_iff. apply size_le; [lra|]. simpl.
    rewrite !dot_divided. apply (Rmult_le_reg_r (r * r)); [nra|]. field_simplify; lra.
Qed.

(** * Algorithm 2 in Q, so that it can be run beside the Python one *)

Definition neurons_of (H : list (list Q * Q)) : list neuron :=
  map (fun '(w, b) => (reals w, Q2R b)) H.

Lemma features_real H x : Φ (neurons_of H) (reals x) = reals (qlayer ReLU H x).
Proof.
  unfold Φ, neurons_of, qlayer. unfold reals at 3. rewrite !map_map. apply map_ext. intros [w b].
  now rewrite qactivate_real, qdot_real.
Qed.

Fixpoint qalgorithm_2 (γ : Q) (data : list (side * list Q)) H : list Q :=
  match data, H with
  | (s, x) :: data, _ :: H =>
      let a := qalgorithm_2 γ data H in
      let size := Qred ((1 + qabs (qdot (qlayer ReLU H x) a 0)) / γ) in
      match s with Positive => size | Negative => Qopp size end :: a
  | _, _ => []
  end.

Theorem algorithm_2_computes γ data : less 0 γ = true -> forall H,
  algorithm_2 (Q2R γ) (points [] data) (neurons_of H) = reals (qalgorithm_2 γ data H).
Proof.
  intros G%positive_real. assert (~ γ == 0) by (intros E%Qeq_eqR; rewrite integer_real in E; lra).
  induction data as [|[s x] data IH]; intros [|h H']; try reflexivity.
  cbn -[Qred qabs Qplus]. fold (neurons_of H') (points [] data) reals. rewrite IH. f_equal.
  rewrite features_real. destruct s; simpl sign;
    rewrite ?Q2R_opp, (Qeq_eqR _ _ (Qred_correct _)), Q2R_div, Q2R_plus, abs_real, qdot_real,
      !integer_real, Rplus_0_r by assumption; lra.
Qed.

(** * The counterexample to Claim A.6: no plane has a squared margin above 1/1309082112 *)

Definition three_points : list (side * list Q) :=
  [(Positive, [0; 1]); (Negative, [1; 0]); (Positive, [0; 0])]%Q.
Definition long_neurons : list (list Q * Q) :=
  [([0; 1 # 8], -1 # 16); ([1 # 8; 100], -1 # 16); ([0; 1 # 16], 1 # 16)]%Q.

Ltac cases := repeat match goal with
  | H : In _ _ |- _ => simpl in H
  | H : _ \/ _ |- _ => destruct H
  | H : False |- _ => destruct H
  | H : (_, _) = (_, _) |- _ => inversion H; clear H; subst
  end.
Ltac numbers := unfold at_point; simpl; unfold Q2R; simpl; lra.

(* The hypotheses on the points, which the closed form and Theorem 2.3 share, can be met. *)
Example three_points_in_ball : in_ball 1 (points [] three_points).
Proof. intros s x X. apply size_le; [lra|]. cases; numbers. Qed.

Example three_points_sorted : sorted_and_apart 1 (points [] three_points).
Proof.
  repeat split.
  - intros []; eexists; simpl; eauto.
  - intros. cases; numbers.
  - repeat (apply FOP_cons || apply FOP_nil || apply Forall_cons || apply Forall_nil);
      apply sqrt_le_1_alt; numbers.
Qed.

Example algorithm_1_can_be_met : exists H, algorithm_1 (1 / 4) 1 (points [] three_points) H.
Proof.
  eexists. apply (closed_form_meets_algorithm_1 _ 1);
    auto using three_points_in_ball, three_points_sorted; lra.
Qed.

Theorem claim_A_6_is_false : ~ Claim_A_6.
Proof.
  intros Claim. specialize (Claim 2%nat 1 1 (points [] three_points) (neurons_of long_neurons)).
  replace (1 * 1 / (8 * 1 * INR 2)) with (1 / 16) in Claim by (simpl; lra).
  assert (Margin :
    margin L2 AnyPlane (points [(ReLU, long_neurons)] three_points) (M 1 (1 / 16) 3)).
  { apply Claim; auto using three_points_in_ball, three_points_sorted; try lra.
    - intros. now cases.
    - intros. cases; now subst.
    - simpl. repeat split; try numbers; try (intros t z Z T; cases; easy || numbers); intros Alone.
      + now discriminate (Alone _ _ (or_introl eq_refl)).
      + now discriminate (Alone _ _ (or_introl eq_refl)).
      + exists [0; -1]. split; [apply size_le|]; numbers. }
  destruct Margin as (w & b & B & Margin).
  pose proof (upper_sound L2 1 (pair_rows AnyPlane [(ReLU, long_neurons)] three_points)
    [1; 1599; 1598]%Q (1 # 1309082112) eq_refl _ _
    (proj2 (keeps_pair _ _ _ _ _ _ _ B) Margin)) as U.
  apply Rle_not_lt in U. apply U, sqrt_lt_1_alt.
  replace (1 + 2 * 1 / (1 / 16)) with 33 by lra. unfold Q2R. simpl. lra.
Qed.
