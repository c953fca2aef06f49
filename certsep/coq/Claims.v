(* Each claim builds its rows for the kernel. A test that returns true proves the claim. *)

From Coq Require Import Bool List QArith Qreals Reals Lia Lra.
From Certsep Require Import Statements Kernel.
Import ListNotations.
Open Scope R_scope.

(** * Layers *)

Definition qactivate f (t : Q) : Q :=
  match f with ReLU => qmax t 0 | Linear => t | Leaky a => muladd a (qmin t 0) (qmax t 0) end.
Definition qlayer f (neurons : list (list Q * Q)) x :=
  map (fun '(w, b) => qactivate f (qdot x w b)) neurons.
Fixpoint qforward (network : list layer) (x : list Q) : list Q :=
  match network with [] => x | (f, neurons) :: rest => qforward rest (qlayer f neurons x) end.

Lemma qactivate_real f t : Q2R (qactivate f t) = activate f (Q2R t).
Proof. destruct f; simpl; rewrite ?muladd_real, ?max_real, ?min_real, ?integer_real; ring. Qed.

Theorem forward_sound network : forall x, reals (qforward network x) = forward network (reals x).
Proof.
  induction network as [|[f neurons] rest IH]; intros x; [reflexivity|]. simpl. rewrite IH. f_equal.
  unfold reals at 1, qlayer. rewrite map_map. apply map_ext. intros [w b].
  now rewrite qactivate_real, qdot_real.
Qed.

Lemma in_points {label} network data (y : label) z : In (y, z) (points network data) <->
  exists x, In (y, x) data /\ z = reals (qforward network x).
Proof.
  unfold points. rewrite in_map_iff. split.
  - intros ([k x] & [= <- <-] & X). exists x. now rewrite forward_sound.
  - intros (x & X & ->). exists (y, x). now rewrite forward_sound.
Qed.

Definition intercept kind (e : list Q) := match kind with AnyPlane => e | ThroughOrigin => [] end.
Definition is_allowed kind b := match kind with AnyPlane => true | ThroughOrigin => is_zero b end.

Lemma allowed_real kind b : is_allowed kind b = true -> allowed kind (Q2R b).
Proof. destruct kind; simpl; auto using zero_real. Qed.

(** * Two classes: the rows s (1, x) *)

Definition signed s (x : list Q) := match s with Positive => x | Negative => map Qopp x end.
Definition pair_row kind s x : row := [signed s (intercept kind [1%Q]); signed s x].
Definition pair_rows kind network (data : list (side * list Q)) :=
  map (fun '(s, x) => pair_row kind s (qforward network x)) data.

Lemma signed_real s x : forall w, reals (signed s x) · w = sign s * reals x · w.
Proof.
  destruct s; simpl; [|intros; ring].
  induction x; intros [|v w]; simpl; rewrite ?IHx, ?Q2R_opp; ring.
Qed.

Lemma pair_rows_real kind network data w b (F : R -> Prop) : allowed kind b ->
  every (pair_rows kind network data) [[b]; w] F <->
  forall s x, In (s, x) (points network data) -> F (score w b s x).
Proof.
  intros B. assert (E : forall s x, value (pair_row kind s x) [[b]; w] = score w b s (reals x)).
  { intros. unfold score. simpl. rewrite !signed_real.
    destruct kind; simpl in *; rewrite ?integer_real, ?B; ring. }
  split.
  - intros H s z (x & X & ->)%in_points. rewrite <- E. apply H, in_map_iff. now exists (s, x).
  - intros H a ([s x] & <- & X)%in_map_iff. rewrite E. apply H, in_points. now exists x.
Qed.

Definition inseparable_test kind network data weights :=
  overlap_test (pair_rows kind network data) weights.

Theorem inseparable_sound kind network data weights :
  inseparable_test kind network data weights = true -> ~ separable kind (points network data).
Proof.
  intros T (w & b & B & H). apply (overlap_sound _ _ T [[b]; w]). now apply pair_rows_real.
Qed.

Lemma keeps_pair p kind network data w b γ : allowed kind b ->
  keeps p 1 (pair_rows kind network data) [[b]; w] γ <->
  forall s x, In (s, x) (points network data) ->
    0 < score w b s x /\ γ * size (dual p) w <= score w b s x.
Proof.
  intros B. unfold keeps. rewrite pair_rows_real by exact B. simpl concat.
  now rewrite integer_real, sqrt_1, Rmult_1_l, app_nil_r.
Qed.

Definition margin_test p kind network data low high w b weights :=
  let rows := pair_rows kind network data in
  is_allowed kind b && lower_test p 1 rows [[b]; w] low && upper_test p 1 rows weights high.

Theorem margin_sound p kind network data low high w b weights :
  margin_test p kind network data low high w b weights = true ->
  maximum_squared_between (margin p kind (points network data)) low high.
Proof.
  intros [[B%allowed_real L%lower_sound]%andb_prop U]%andb_prop. split.
  - exists (reals w), (Q2R b). split; [exact B|]. now apply (keeps_pair p kind).
  - intros γ (v & c & C & H). apply (upper_sound _ _ _ _ _ U [[c]; v]). now apply keeps_pair.
Qed.

(** * Logistic regression *)

Definition separated_test kind separated others w b weights :=
  let rest := pair_rows kind [] others in
  is_allowed kind b && direction_test (pair_rows kind [] separated) rest [[b]; w] &&
  balance_test rest weights.

Theorem separated_sound kind separated others w b weights :
  separated_test kind separated others w b weights = true ->
  exactly_separated kind (points [] separated) (points [] others).
Proof.
  intros [[B%allowed_real [P Z]%direction_sound]%andb_prop T]%andb_prop. split.
  - exists (reals w), (Q2R b). split; [exact B|].
    split; [now apply (pair_rows_real kind)|
           now apply (pair_rows_real kind _ _ _ _ (fun v => v = 0))].
  - intros v c C H. apply (pair_rows_real kind _ _ _ _ (fun v => v = 0) C), (balance_sound _ _ T).
    apply pair_rows_real; auto using in_or_app.
Qed.

(** * One argmax layer: the rows (e_y - e_k) ⊗ (1, x), by point and then by other class k *)

Definition class_row kind k (x : list Q) : row :=
  intercept kind (repeat 0%Q k ++ [1%Q]) :: repeat [] k ++ [x].
Definition joint_row kind y x k := add_row (-1) (class_row kind k x) (class_row kind y x).
Definition rivals K y := filter (fun k => negb (k =? y)%nat) (seq 0 K).
Definition joint_rows K kind network (data : list (nat * list Q)) :=
  flat_map (fun '(y, x) => map (joint_row kind y (qforward network x)) (rivals K y)) data.

Lemma class_row_real kind k x W b : Forall (allowed kind) b ->
  value (class_row kind k x) (b :: W) = reals x · nth k W [] + nth k b 0.
Proof.
  intros B. simpl. rewrite Rplus_comm. f_equal.
  - revert W. induction k; intros [|w W]; simpl; rewrite ?IHk, ?dot_nil;
      auto using Rplus_0_l, Rplus_0_r.
  - revert k. induction B as [|c b C B IH]; intros k; [rewrite dot_nil; now destruct k|].
    destruct k; simpl nth; rewrite <- ?IH; destruct kind; simpl in *; rewrite ?integer_real; lra.
Qed.

Lemma joint_rows_real K kind network data W b (F : R -> Prop) : Forall (allowed kind) b ->
  every (joint_rows K kind network data) (b :: W) F <->
  forall y x k, In (y, x) (points network data) -> (k < K)%nat -> k <> y -> F (lead W b y k x).
Proof.
  intros B.
  assert (E : forall y x k, value (joint_row kind y x k) (b :: W) = lead W b y k (reals x)).
  { intros. unfold joint_row, lead. rewrite add_row_real, !class_row_real, integer_real by exact B.
    unfold vector. ring. }
  assert (V : forall y k, In k (rivals K y) <-> (k < K)%nat /\ k <> y).
  { intros. unfold rivals. rewrite filter_In, in_seq, negb_true_iff, Nat.eqb_neq. lia. }
  split.
  - intros H y z k (x & X & ->)%in_points ? ?. rewrite <- E. apply H, in_flat_map.
    exists (y, x). split; [exact X|]. now apply in_map, V.
  - intros H a ([y x] & X & (k & <- & []%V)%in_map_iff)%in_flat_map. rewrite E.
    apply H; auto. apply in_points. now exists x.
Qed.

Definition jointly_inseparable_test K kind network data weights :=
  overlap_test (joint_rows K kind network data) weights.

Theorem jointly_inseparable_sound K kind network data weights :
  jointly_inseparable_test K kind network data weights = true ->
  ~ jointly_separable K kind (points network data).
Proof.
  intros T (W & b & B & H). apply (overlap_sound _ _ T (b :: W)). now apply joint_rows_real.
Qed.

Definition joint_margin_test K kind network data low high W b weights :=
  let rows := joint_rows K kind network data in
  forallb (is_allowed kind) b && lower_test L2 2 rows (b :: W) low &&
  upper_test L2 2 rows weights high.

Theorem joint_margin_sound K kind network data low high W b weights :
  joint_margin_test K kind network data low high W b weights = true ->
  maximum_squared_between (joint_margin K kind (points network data)) low high.
Proof.
  intros [[A L%lower_sound]%andb_prop U]%andb_prop. split.
  - assert (B : Forall (allowed kind) (reals b)).
    { apply Forall_map, Forall_forall. rewrite forallb_forall in A. auto using allowed_real. }
    exists (map reals W), (reals b). split; [exact B|]. unfold keeps in L. simpl map in L.
    now rewrite joint_rows_real, integer_real in L.
  - intros γ (V & c & C & H). apply (upper_sound _ _ _ _ _ U (c :: V)). unfold keeps.
    now rewrite joint_rows_real, integer_real.
Qed.
